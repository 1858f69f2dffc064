"""Tests run side by side, except one that has asked for the machine to itself."""

import contextlib
import fcntl


class Turn:
    """A readers-writer lock among pytest's workers. Whoever waits to be alone holds the door, so
    that no other test starts meanwhile."""

    current = None

    def __init__(self, door, room):
        self.door, self.room = door, room
        fcntl.flock(door, fcntl.LOCK_EX)
        fcntl.flock(room, fcntl.LOCK_SH)
        fcntl.flock(door, fcntl.LOCK_UN)

    def be_alone(self):
        fcntl.flock(self.room, fcntl.LOCK_UN)
        fcntl.flock(self.door, fcntl.LOCK_EX)
        fcntl.flock(self.room, fcntl.LOCK_EX)


@contextlib.contextmanager
def turn_in(folder):
    with open(folder / "door.lock", "w") as door, open(folder / "room.lock", "w") as room:
        Turn.current = Turn(door, room)
        yield


def be_alone():
    """Waits for the other tests to end, and starts none until this one has."""
    Turn.current.be_alone()
