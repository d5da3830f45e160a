# shellcheck shell=bash
# Bash completion for leaksweep. The commands and options come from --help, so they are never out of date.
# The variables cur, prev, words and cword, and the helpers, are bash-completion's.

_leaksweep() {
    local cur prev words cword split
    _init_completion -s || return

    if ((cword == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$("$1" --help | awk '$1 == "leaksweep" { print $2 }') --help --version" -- "$cur")
        return
    fi

    local command=${words[1]} help at
    help=$("$1" "$command" --help 2>/dev/null) || return
    if [[ $command == run ]]; then
        # From its first word on, the command to run completes as it would alone.
        for ((at = 2; at < COMP_CWORD; at++)); do
            case ${COMP_WORDS[at]} in
            --) _command_offset $((at + 1)); return ;;
            =) ((at++)) ;;
            -*) [[ ${COMP_WORDS[at + 1]} != = && $help =~ \ ${COMP_WORDS[at]}(,\ --[a-z-]+)?\ [A-Z] ]] && ((at++)) ;;
            *) _command_offset $at; return ;;
            esac
        done
    fi

    local value=
    [[ $prev == -* && $help =~ \ "$prev"(,\ --[a-z-]+)?\ ([A-Z]+) ]] && value=${BASH_REMATCH[2]}
    [[ $prev == --reclaim && $split == true ]] && value=STRATEGY
    case $value:$command:$cur in
    FILE:* | PATH:*) _filedir ;;
    DIR:*) _filedir -d ;;
    NAME:*) mapfile -t COMPREPLY < <(compgen -W 'text json sarif junit html pprof folded' -- "$cur") ;;
    STRATEGY:*) mapfile -t COMPREPLY < <(compgen -W 'free spill' -- "$cur") ;;
    :*:-*) mapfile -t COMPREPLY < <(compgen -W "$(grep '^  ' <<<"$help" | grep -oE -- '--[a-z-]+')" -- "$cur") ;;
    :run:*) _command_offset "$COMP_CWORD" ;;
    :check:* | :watch:*) _pids ;;
    :*) _filedir leaks ;;
    esac
}
complete -F _leaksweep leaksweep
