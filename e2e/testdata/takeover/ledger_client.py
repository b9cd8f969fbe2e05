"""Makes its calls of the server at an address, on eight threads, with zeep."""
import concurrent.futures
import decimal
import sys

import zeep
import zeep.helpers
import zeep.plugins

WSA = "{http://www.w3.org/2005/08/addressing}"


def connect(url, *plugins):
    transport = zeep.Transport()
    transport.session.trust_env = False
    return zeep.Client(url + "?wsdl", transport=transport, plugins=plugins)


def addressing(history):
    """What the last answer has said in WS-Addressing."""
    sent, received = history.last_sent["envelope"], history.last_received["envelope"]
    return received.findtext(f"*/{WSA}Action"), received.findtext(f"*/{WSA}RelatesTo") == sent.findtext(f"*/{WSA}MessageID")


def one_round(number):
    history = zeep.plugins.HistoryPlugin()
    service = connect(f"{sys.argv[1]}/v1{1 + number % 2}", history).service
    reply = service.getAccount(id=number, _soapheaders={"tenant": "north"})
    seen = [zeep.helpers.serialize_object(reply.body, dict), reply.header.served, [block.tag for block in reply.header._raw_elements], addressing(history)]
    try:
        service.getAccount(id=101 + number, _soapheaders={"tenant": "north"})
    except zeep.exceptions.Fault as fault:
        detail = [(element.tag, element.findtext("id")) for element in fault.detail]
        seen += [fault.code, fault.message, detail, addressing(history)]
    seen.append(service.post([{"amount": decimal.Decimal(amount)} for amount in ("1.10", "2.25")]))
    seen += [service.statement(number), service.ping("a<b"), service.note("seen")]
    seen.append(connect(sys.argv[1] + "/rates").service.convert(number, "EUR"))
    return seen


with concurrent.futures.ThreadPoolExecutor(8) as pool:
    for line in pool.map(one_round, range(8)):
        print(ascii(line))
