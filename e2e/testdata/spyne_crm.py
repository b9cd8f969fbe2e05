"""A SOAP service with a login and customers, served by spyne. Its argument is the port."""
import itertools
import socketserver
import sys
import threading
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from spyne import Application, Array, ByteArray, ComplexModel, Decimal, Fault, Integer32, ServiceBase, Unicode, rpc
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication

lock, ids = threading.Lock(), itertools.count(1)
customers, photos, uses_left = {}, {}, {}


class Customer(ComplexModel):
    __namespace__ = "urn:crm"
    _type_info = [("id", Integer32), ("name", Unicode), ("email", Unicode), ("credit", Decimal), ("tags", Array(Unicode))]


def admit(ticket, id=None):
    """A ticket lasts for 100 calls, so that some expire while others are under way."""
    with lock:
        if uses_left.get(ticket, 0) == 0:
            raise Fault("Client.InvalidSession", f"the ticket {ticket} has expired")
        uses_left[ticket] -= 1
    if id is not None and id not in customers:
        raise Fault("Client.NotFound", f"there is no customer {id}")


class CRM(ServiceBase):
    @rpc(Unicode, _returns=Unicode, _out_variable_name="ticket")
    def login(ctx, password):
        if password != "open sesame":
            raise Fault("Client.Refused", "wrong password")
        ticket = f"ticket-{next(ids)}"
        uses_left[ticket] = 100
        return ticket

    @rpc(Unicode, _returns=Array(Customer))
    def listCustomers(ctx, ticket):
        admit(ticket)
        return list(customers.values())

    @rpc(Unicode, Integer32, _returns=Customer)
    def getCustomer(ctx, ticket, id):
        """Finds a customer
        by number."""
        admit(ticket, id)
        return customers[id]

    @rpc(Unicode, Customer, _returns=Customer, _out_variable_name="getCustomerResult")
    def addCustomer(ctx, ticket, customer):
        admit(ticket)
        if not customer.name:
            raise Fault("Client.Invalid", "a customer needs a name", detail={"field": "name"})
        customer.id = next(ids)
        customers[customer.id] = customer
        return customer

    @rpc(Unicode, Integer32, Customer, _returns=Customer)
    def updateCustomer(ctx, ticket, id, customer):
        admit(ticket, id)
        customer.id = id
        customers[id] = customer
        return customer

    @rpc(Unicode, Integer32, Unicode, _returns=Customer, _out_variable_name="getCustomerResult")
    def changeEmail(ctx, ticket, id, email):
        admit(ticket, id)
        if ctx.in_body_doc.find("{urn:crm}email") is not None:
            customers[id].email = email
        return customers[id]

    @rpc(Unicode, Integer32)
    def removeCustomer(ctx, ticket, id):
        admit(ticket, id)
        del customers[id]

    @rpc(Unicode, Integer32, ByteArray)
    def setPhoto(ctx, ticket, id, photo):
        admit(ticket, id)
        photos[id] = photo

    @rpc(Unicode, Integer32, _returns=ByteArray)
    def getPhoto(ctx, ticket, id):
        admit(ticket, id)
        return photos[id]


class Server(socketserver.ThreadingMixIn, WSGIServer):
    request_queue_size = 64


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


application = Application([CRM], "urn:crm", in_protocol=Soap11(validator="lxml"), out_protocol=Soap11())
make_server("127.0.0.1", int(sys.argv[1]), WsgiApplication(application), Server, Quiet).serve_forever()
