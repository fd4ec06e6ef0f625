"""Accepting clients, a thread for each, and holding them to the limits."""

import logging
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Lock, Thread

from gridvitals.server.builds import Builds
from gridvitals.server.catalog.catalog import Catalog
from gridvitals.server.errors import PROTOCOL_VIOLATION, Fatal, SqlError
from gridvitals.server.protocol.conversation import Conversation
from gridvitals.server.protocol.login import MAX_LOGIN_BYTES, CancelRequest, Login
from gridvitals.server.protocol.wire import Channel, error_response, message
from gridvitals.server.session import Session
from warehouse.settings.serve import ServeSettings

log = logging.getLogger("gridvitals")

LOGIN_SECONDS = 30.0
MAX_WAITING = 200
"""Connections that have yet to log in. They take no place from those that have."""
_TICK_SECONDS = 0.05
_LINGER_SECONDS = 2.0


class Server:
    def __init__(
        self,
        listener: socket.socket,
        login: Login,
        builds: Builds,
        catalog: Catalog,
        settings: ServeSettings,
    ) -> None:
        self._listener, self._login, self._settings = listener, login, settings
        self._builds, self._catalog = builds, catalog
        self._lock, self.stopping = Lock(), Event()
        self._waiting: dict[Channel, float] = {}
        """With the time by which each must have logged in, oldest first."""
        self._sessions: dict[Channel, Session] = {}

    def run(self, *chores: Callable[[], None]) -> None:
        """Serve until `stopping` is set. The chores are repeated meanwhile."""
        repeaters = [
            Thread(target=self._repeat, args=[chore], daemon=True)
            for chore in (self._enforce, self._builds.refresh, *chores)
        ]
        for thread in repeaters:
            thread.start()
        self._listener.settimeout(0.2)
        try:
            while not self.stopping.is_set():
                self._accept()
        finally:
            self.stopping.set()
            for thread in repeaters:
                thread.join()
            self._dismiss_all()

    def _accept(self) -> None:
        try:
            connection = self._listener.accept()[0]
        except TimeoutError:
            return
        except (OSError, MemoryError):  # such as too many open files, which passes
            time.sleep(_TICK_SECONDS)
            return
        channel = Channel(connection, MAX_LOGIN_BYTES)
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                oldest = next(iter(self._waiting))
                del self._waiting[oldest]
                _hang_up(oldest)
            self._waiting[channel] = time.monotonic() + LOGIN_SECONDS
        try:
            Thread(target=self._serve, args=[channel], daemon=True).start()
        except (RuntimeError, MemoryError):
            self._forget(channel)
            connection.close()

    def _serve(self, channel: Channel) -> None:
        try:
            channel.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            channel.socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            if session := self._admit(channel):
                channel.max_size = self._settings.max_message_size
                channel.send(message(b"K", session.key))
                Conversation(channel, session).run()
        except SqlError as error:
            self._refuse(channel, Fatal(error.code, str(error)))
        except UnicodeError:
            self._refuse(channel, Fatal(PROTOCOL_VIOLATION, "invalid startup packet"))
        except OSError:
            pass  # the client has gone
        except Exception:
            log.exception("A connection failed unexpectedly")
        finally:
            self._forget(channel)
            channel.socket.close()

    def _admit(self, channel: Channel) -> Session | None:
        startup = self._login.greet(channel)
        if isinstance(startup, CancelRequest):
            for session in self._all_sessions():
                if session.key == startup.key:
                    session.stop("canceling statement due to user request")
            return None
        self._login.authenticate(channel, startup.get("user", ""))
        session = Session(self._builds, self._catalog, self._settings, startup)
        with self._lock:
            if len(self._sessions) >= (limit := self._settings.max_connections):
                raise Fatal("53300", f"too many connections: serve.max_connections is {limit}")
            self._waiting.pop(channel, None)
            self._sessions[channel] = session
        return session

    def _refuse(self, channel: Channel, error: Fatal) -> None:
        self._release(channel)
        with suppress(OSError):
            channel.socket.settimeout(_LINGER_SECONDS)
            channel.send(error_response(error))
            channel.flush()
            # Closing with unread data would reset the connection, and the error would be lost.
            channel.socket.shutdown(socket.SHUT_WR)
            deadline = time.monotonic() + _LINGER_SECONDS
            while time.monotonic() < deadline and channel.socket.recv(65_536):
                pass

    def _release(self, channel: Channel) -> None:
        if session := self._sessions.get(channel):
            try:
                session.close()
            finally:
                with self._lock:
                    del self._sessions[channel]

    def _forget(self, channel: Channel) -> None:
        with self._lock:
            self._waiting.pop(channel, None)
        self._release(channel)

    def _all_sessions(self) -> list[Session]:
        with self._lock:
            return list(self._sessions.values())

    def _repeat(self, chore: Callable[[], None]) -> None:
        while not self.stopping.wait(_TICK_SECONDS):
            try:
                chore()
            except Exception:
                log.exception("A background task failed")

    def _enforce(self) -> None:
        with self._lock:
            late = [channel for channel, due in self._waiting.items() if due < time.monotonic()]
        for channel in late:
            _hang_up(channel)
        for session in self._all_sessions():
            session.enforce()

    def _dismiss_all(self) -> None:
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            with self._lock:
                channels = [*self._waiting, *self._sessions]
            if not channels:
                return
            for session in self._all_sessions():
                session.stop("canceling statement because the server is stopping")
            for channel in channels:
                _hang_up(channel)
            time.sleep(_TICK_SECONDS)


def _hang_up(channel: Channel) -> None:
    """Wake the channel's thread, which then cleans up."""
    with suppress(OSError):
        # Below TLS, whose state belongs to that thread.
        socket.socket.shutdown(channel.socket, socket.SHUT_RDWR)
