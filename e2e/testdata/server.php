<?php
// Serves rpc/encoded at /rpc and /grid, and document/literal at /doc.
function repeat($name, $count) {
    return array_fill(0, $count, (object) ["name" => $name, "kind" => gettype($count)]);
}

function numbered($name, $count) {
    return array_map(fn ($i) => (object) ["name" => "$name$i", "even" => $i % 2 === 0], range(1, $count));
}

function refuse($name, $count) {
    throw new SoapFault("Client", "not for $name");
}

function GetTotal($request) {
    return ["total" => array_sum((array) $request->n)];
}

function transpose($grid) {
    return array_map(null, ...$grid);
}

function square($size) {
    return array_chunk(range(1, $size * $size), $size);
}

function inspect($value) {
    return [gettype($value), $value];
}

$wsdl = ["/doc" => "/total.wsdl", "/grid" => "/grid.wsdl"][$_SERVER["REQUEST_URI"]] ?? null;
$server = $wsdl
    ? new SoapServer(__DIR__ . $wsdl, ["cache_wsdl" => WSDL_CACHE_NONE])
    : new SoapServer(null, ["uri" => "urn:php"]);
$server->addFunction(["repeat", "numbered", "refuse", "GetTotal", "transpose", "square", "inspect"]);
$server->handle();
