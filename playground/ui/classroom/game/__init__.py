"""Guess the next word: a tab that only a live class shows."""

from playground.ui.classroom.game import actions
from playground.ui.classroom.game.scene import GameScene
from playground.ui.classroom.game.view import download, render
from playground.ui.framework.tab import Tab

PANEL = Tab(
    name="game",
    scene=GameScene,
    render=render,
    actions={
        "start": actions.start,
        "reveal": actions.reveal,
        "go_on": actions.go_on,
        "withdraw": actions.withdraw,
        "suggest": actions.suggest,
        "prepare": actions.prepare,
        "download": download,
    },
)
