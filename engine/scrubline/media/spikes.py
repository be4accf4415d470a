"""Dropping packets with a damaged timestamp. One far in the future would hold the picture still until then."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

from scrubline.media.container import MAX_REORDER_PACKETS, Packet, decode_tick


def without_spikes(packets: Iterator[Packet], slack: int) -> Iterator[Packet]:
    """The packets whose times are within `slack` ticks of what their neighbours allow."""
    coming = deque(islice(packets, 2))
    before = None
    while coming:
        packet = coming.popleft()
        if not coming:
            coming.extend(islice(packets, 1))
        after = decode_tick(coming[0]) if coming else None
        times = [tick for tick in (packet.dts, packet.pts) if tick is not None]
        if times and before is not None and after is not None and min(times) + slack < before <= after:
            continue
        if times and after is not None and max(times) > after + slack:
            # Where a recording pauses, a frame is shown long after it is decoded, but its successors catch up.
            coming.extend(islice(packets, MAX_REORDER_PACKETS - len(coming)))
            at_end = len(coming) < MAX_REORDER_PACKETS
            reached = (other.pts if at_end else decode_tick(other) for other in coming)
            if before is not None and max(times) > max([before, *(t for t in reached if t is not None)]) + slack:
                continue
        elif times and not coming and before is not None and max(times) > before + 30 * slack:
            continue
        before = min(times, default=before)
        yield packet
