<?php
$total = 0;
for ($round = 0; $round < 8; $round++) {
    $routes = [];
    for ($i = 0; $i < 60000; $i++) {
        $parts = explode('/', sprintf('/shop/%d/item/%d', $i % 211, $i));
        $routes[$parts[2]][] = ['parts' => $parts, 'title' => ucwords(implode(' ', $parts))];
    }
    foreach (json_decode(json_encode($routes), true) as $group) $total += strlen(serialize($group));
}
echo $total, "\n";
