"""The controller's one socket: who may connect, and who sent what."""

import asyncio
import threading
from contextlib import suppress
from typing import NamedTuple

import zmq
from zmq.auth import Authenticator

from ..protocol import keys
from ..protocol.connection import Connection
from ..protocol.keys import Invitation, KeyPair
from ..protocol.wire import MAX_REQUEST_BYTES, Message, WireError, decode
from ..study.errors import UserError
from ..study.rig import Network

DOMAIN = "psyrig"
QUEUED_PER_PEER = 200
MORE_FOLLOWS = zmq.SNDMORE | zmq.NOBLOCK
REVOKED = "This invitation has been revoked. Ask for a new one."


class Arrival(NamedTuple):
    route: bytes
    sender: Invitation | None  # None once the key is revoked
    message: Message | WireError


class Gate:
    def __init__(self, network: Network, journal: str) -> None:
        context, server, owner = zmq.Context.instance(), keys.server_keys(), KeyPair.new()
        self._owner = Invitation(name=keys.OWNER, role="owner", public_key=owner.public_key)
        self.refresh()
        authenticator = Authenticator(context)
        authenticator.configure_curve_callback(DOMAIN, credentials_provider=self)
        authenticator.start()
        threading.Thread(target=_authenticate, args=(authenticator,), daemon=True).start()
        self.socket: zmq.Socket[bytes] = context.socket(zmq.ROUTER)
        self.socket.curve_server = True
        self.socket.curve_secretkey = server.secret_key.encode()
        self.socket.zap_domain = DOMAIN.encode()
        self.socket.maxmsgsize = MAX_REQUEST_BYTES
        self.socket.sndhwm = self.socket.rcvhwm = QUEUED_PER_PEER
        self.socket.router_mandatory = True
        self.socket.linger = 200
        address = f"tcp://{network.listen}:{network.port or '*'}"
        try:
            self.socket.bind(address)
        except zmq.ZMQError as error:
            raise UserError(
                f"Cannot listen on {address}: {error.strerror}. Stop the session that uses the port, or change "
                "[network] in the rig file; `listen` takes an address of this machine, or 0.0.0.0 for all."
            ) from error
        self.connection = Connection(
            address=self.socket.getsockopt_string(zmq.LAST_ENDPOINT).replace("//0.0.0.0:", "//127.0.0.1:"),
            server_key=server.public_key,
            public_key=owner.public_key,
            secret_key=owner.secret_key,
            name=self._owner.name,
            role="owner",
            journal=journal,
        )

    def refresh(self) -> None:
        """Read the invitations again."""
        self.admitted = {each.public_key: each for each in [*keys.invitations().values(), self._owner]}

    def callback(self, domain: str, key: bytes) -> bool:
        """The authenticator asks this of each new connection."""
        if key.decode() not in self.admitted:
            self.refresh()
        return key.decode() in self.admitted

    def receive(self, timeout_s: float) -> Arrival | None:
        self.socket.set(zmq.RCVTIMEO, round(timeout_s * 1000))
        try:
            route, frame = self.socket.recv(), self.socket.recv(copy=False)
        except zmq.Again:
            return None
        sender, data, more = self.admitted.get(str(frame.get("User-Id"))), frame.bytes, frame.more
        while more:
            data, more = b"", self.socket.recv(copy=False).more
        try:
            return Arrival(route, sender, decode(data))
        except WireError as error:
            return Arrival(route, sender, error)

    def send(self, route: bytes, data: bytes) -> bool:
        """False if the peer is gone or has stopped reading. It never waits for one."""
        try:
            self.socket.send(route, MORE_FOLLOWS)
            self.socket.send(data, zmq.NOBLOCK)
        except zmq.ZMQError:
            return False
        return True

    def close(self) -> None:
        self.socket.close()
        zmq.Context.instance().term()


def _authenticate(authenticator: Authenticator) -> None:
    """pyzmq's own thread for this waits for its socket in an event loop, which the one on Windows cannot do."""
    with authenticator.zap_socket as socket, asyncio.Runner() as runner, suppress(zmq.ContextTerminated):
        while True:
            runner.run(authenticator.handle_zap_message(socket.recv_multipart()))
