"""Any box that sends one character for each press, as a few lines on an Arduino do."""

import time

from ...study.buttons import Box
from ..serial_port import Port
from .untimed import Characters, Listener

SETTLE_S = 2.0  # many boards restart when their port opens


def connect(box: Box) -> Listener:
    with Port(box.port, "character box", box.baud or 9600).closed_on_failure() as port:
        time.sleep(SETTLE_S if box.settle_s is None else box.settle_s)
        port.discard()
    return Listener(port, Characters([box.characters or ""], box.ignore or "", box.repeat_s), "character box")
