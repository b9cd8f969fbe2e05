<?php
// Serves rpc/encoded at /rpc and document/literal at /doc.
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

$server = $_SERVER["REQUEST_URI"] === "/doc"
    ? new SoapServer(__DIR__ . "/total.wsdl", ["cache_wsdl" => WSDL_CACHE_NONE])
    : new SoapServer(null, ["uri" => "urn:php"]);
$server->addFunction(["repeat", "numbered", "refuse", "GetTotal"]);
$server->handle();
