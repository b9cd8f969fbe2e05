<?php
// Under php -S, this serves the file that WSDL names. Otherwise it is a client of a WSDL, at an address and in a version of SOAP.

function double($lines) {
    foreach ($lines as $line) {
        if ($line->count == 13) { // PHP sends any code that is not one of SOAP's as it is
            throw new SoapFault($line->sku, "refused", "urn:tally:store");
        }
        if ($line->count < 0) {
            throw new SoapFault("Client", "$line->sku is negative", null, $line, "Negative");
        }
    }
    return array_map(fn($line) => ["sku" => $line->sku, "count" => 2 * $line->count], $lines);
}

if (PHP_SAPI == "cli-server") {
    $server = new SoapServer(getenv("WSDL"), ["cache_wsdl" => WSDL_CACHE_NONE]);
    $server->addFunction("double");
    $server->handle();
    return;
}

$client = new SoapClient($argv[1], ["cache_wsdl" => WSDL_CACHE_NONE, "location" => $argv[2], "soap_version" => $argv[3] == "1.2" ? SOAP_1_2 : SOAP_1_1]);
$twice = (object) ["sku" => "a&b", "count" => 2]; // which goes once, and then as a reference
$calls = [[$twice, $twice, ["sku" => "c", "count" => 0]], [], [["sku" => "d", "count" => -1]]];
foreach (["NOT_FOUND", "404", "Client.NotFound", "MustUnderstand"] as $code) {
    $calls[] = [["sku" => $code, "count" => 13]];
}
foreach ($calls as $lines) {
    try {
        echo json_encode($client->double($lines)), "\n";
    } catch (SoapFault $fault) {
        echo json_encode([$fault->faultcode, $fault->faultstring, $fault->faultactor ?? null, $fault->detail ?? null]), "\n";
    }
}
