"""The Current Designs fORP interface FIU-005 on its serial port: blue, yellow, green and red are buttons 1 to 4.

Its fifth signal is the scanner's trigger, which is never a press.
"""

from ...study.buttons import Box
from ..serial_port import Port
from .untimed import Characters, Listener, StateChanges, StateStream


def connect(box: Box) -> Listener:
    if box.program == 1:
        baud, codec = 19200, StateStream(4, 800)
    elif box.program == 2:
        baud, codec = 57600, StateChanges(4)
    else:
        alphabets = [box.characters] if box.characters else ["1234", "bygr"]
        baud, codec = 19200, Characters(alphabets, "5t" if box.ignore is None else box.ignore, box.repeat_s)
    return Listener(Port(box.port, "fORP unit", box.baud or baud), codec, f"fORP, program {box.program}")
