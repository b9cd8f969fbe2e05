"""A peer that signs and verifies with zeep and xmlsec.

    zeep_peer.py serve PORT KEY CERTIFICATE TRUSTED
    zeep_peer.py call URL KEY CERTIFICATE TRUSTED STYLE
"""
import concurrent.futures
import datetime
import http.server
import sys

import lxml.etree
import xmlsec
import zeep
from zeep.wsse import signature, utils

mode, where, key, certificate, trusted = sys.argv[1:6]
SHA256 = {"signature_method": xmlsec.Transform.RSA_SHA256, "digest_method": xmlsec.Transform.SHA256}
STYLES = {
    "token": lambda: signature.BinarySignature(key, certificate, **SHA256),
    "x509data": lambda: signature.Signature(key, certificate, **SHA256),
    "ecdsa": lambda: signature.BinarySignature(key, certificate, signature_method=xmlsec.Transform.ECDSA_SHA256, digest_method=xmlsec.Transform.SHA256),
    "sha1": lambda: signature.BinarySignature(key, certificate),
}


class Security:
    def __init__(self, style):
        self.signer = STYLES[style]()

    def apply(self, envelope, headers):
        now = datetime.datetime.now(datetime.timezone.utc)
        created, expires = (utils.get_timestamp(now + datetime.timedelta(minutes=minutes)) for minutes in (0, 5))
        utils.get_security_header(envelope).append(utils.WSU.Timestamp(utils.WSU.Created(created), utils.WSU.Expires(expires)))
        return self.signer.apply(envelope, headers)

    def verify(self, envelope):
        signature.verify_envelope(envelope, trusted)


class Echo(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        envelope = lxml.etree.XML(self.rfile.read(int(self.headers["Content-Length"])))
        Security("token").verify(envelope)
        envelope.remove(envelope[0])
        envelope[0][0].tag += "Response"
        Security("token").apply(envelope, {})
        body = lxml.etree.tostring(envelope)
        self.send_response(200)
        self.send_header("Content-Type", "text/xml")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


def call(number):
    transport = zeep.Transport()
    transport.session.trust_env = False
    client = zeep.Client(where + "?wsdl", transport=transport, wsse=Security(sys.argv[6]))
    try:
        return client.service.echo(f"{number} \u00e9\r\n<&>" if number else "")
    except zeep.exceptions.Fault as fault:
        return fault.message


if mode == "serve":
    http.server.ThreadingHTTPServer.request_queue_size = 64
    http.server.ThreadingHTTPServer(("127.0.0.1", int(where)), Echo).serve_forever()
with concurrent.futures.ThreadPoolExecutor(8) as pool:
    print(ascii(list(pool.map(call, range(8)))))
