declare -A stock
total=0
record() {
    local name=${1%%:*} count=${1##*:}
    stock[${name^^}]+=" $count"
    total=$((total + ${#name} + count))
}
for ((i = 0; i < 80000; i++)); do record "part-$((i * 7919 % 3001)):$((i % 17))"; done
echo "$total ${#stock[@]}"
