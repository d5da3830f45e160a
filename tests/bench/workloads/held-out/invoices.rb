total = 0
4.times do |round|
  invoices = (1..50_000).map do |i|
    { customer: "customer-with-a-long-name-#{i * 7919 % 2003}", lines: Array.new(4 + i % 5) { |n| n * i % 97 },
      note: "note #{round} " * (3 + i % 9) }
  end
  groups = Marshal.load(Marshal.dump(invoices)).group_by { |invoice| invoice[:customer] }
  total += groups.sum { |name, all| name.size + all.sum { |one| one[:lines].sum + one[:note].upcase.size } }
end
puts total
