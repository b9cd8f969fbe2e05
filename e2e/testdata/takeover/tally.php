<?php
// Under php -S, this serves tally.wsdl. Otherwise it is a client of the WSDL and the address that it is given.

function double($lines) {
    foreach ($lines as $line) {
        if ($line->count < 0) {
            throw new SoapFault("Client", "$line->sku is negative", null, $line, "Negative");
        }
    }
    return array_map(fn($line) => ["sku" => $line->sku, "count" => 2 * $line->count], $lines);
}

if (PHP_SAPI == "cli-server") {
    $server = new SoapServer(__DIR__ . "/tally.wsdl", ["cache_wsdl" => WSDL_CACHE_NONE]);
    $server->addFunction("double");
    $server->handle();
    return;
}

$client = new SoapClient($argv[1], ["cache_wsdl" => WSDL_CACHE_NONE, "location" => $argv[2]]);
$twice = (object) ["sku" => "a&b", "count" => 2]; // which goes once, and then as a reference
foreach ([[$twice, $twice, ["sku" => "c", "count" => 0]], [], [["sku" => "d", "count" => -1]]] as $lines) {
    try {
        echo json_encode($client->double($lines)), "\n";
    } catch (SoapFault $fault) {
        echo json_encode([explode(":", $fault->faultcode)[1], $fault->faultstring, $fault->detail]), "\n";
    }
}
