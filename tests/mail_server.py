"""An SMTP server on loopback."""

import asyncio
import email
import threading
from contextlib import contextmanager

from aiosmtpd.controller import Controller

from benchmarks.servers import free_port


class Inbox:
    """While `hangs` is true, it accepts connections and never answers their first command."""

    def __init__(self):
        self.port, self.messages = free_port(), []
        self.hangs, self.reached = False, threading.Event()

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        self.reached.set()
        while self.hangs:
            await asyncio.sleep(0.02)
        session.host_name = hostname
        return responses

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content))
        return "250 OK"


@contextmanager
def mail_server():
    inbox = Inbox()
    controller = Controller(inbox, hostname="127.0.0.1", port=inbox.port, ready_timeout=60)
    controller.start()
    try:
        yield inbox
    finally:
        inbox.hangs = False
        controller.stop()
