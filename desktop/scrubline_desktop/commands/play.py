"""Watching."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec


class PlayCommand(Command):
    PLAY = Spec(Menu.PLAY, "Play or pause", "Space K", lambda w: w.state.set_playing(not w.state.playing))
    BACK = Spec(Menu.PLAY, "Back 5 seconds", "Left", lambda w: w.state.skip(-5), starts_group=True)
    FORWARD = Spec(Menu.PLAY, "Forward 5 seconds", "Right", lambda w: w.state.skip(5))
    FAR_BACK = Spec(Menu.PLAY, "Back a minute", "Shift+Left", lambda w: w.state.skip(-60))
    FAR_FORWARD = Spec(Menu.PLAY, "Forward a minute", "Shift+Right", lambda w: w.state.skip(60))
    PREVIOUS_FRAME = Spec(Menu.PLAY, "Previous frame", ",", lambda w: w.player.step(-1))
    NEXT_FRAME = Spec(Menu.PLAY, "Next frame", ".", lambda w: w.player.step(1))
    PREVIOUS_PHASE = Spec(Menu.PLAY, "Previous phase", "Up", lambda w: w.state.previous_segment())
    NEXT_PHASE = Spec(Menu.PLAY, "Next phase", "Down", lambda w: w.state.next_segment())
    START = Spec(Menu.PLAY, "Go to the start", "Home", lambda w: w.state.seek(0))
    SLOWER = Spec(Menu.PLAY, "Slower", "[", lambda w: w.state.shift_speed(-1), starts_group=True)
    FASTER = Spec(Menu.PLAY, "Faster", "]", lambda w: w.state.shift_speed(1))
    MUTE = Spec(Menu.PLAY, "Mute or unmute", "M", lambda w: w.state.set_muted(not w.state.muted))
