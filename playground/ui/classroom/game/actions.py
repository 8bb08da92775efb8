"""What the teacher's buttons do to the game."""

from typing import Any

from playground.problems import Problem
from playground.sampling.draw import new_seed, random_number
from playground.ui.classroom.game import tally
from playground.ui.classroom.game.scene import GameScene, run_after
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.widgets.guesses import wording
from playground.ui.widgets.guesses.weighing import likely_words, weigh

_SUGGESTIONS = 6


def start(page: Page, scene: GameScene, _: Any) -> GameScene:
    if len(scene.games) >= limits.CLASS_GAMES:
        raise Problem("too_many_games", "the tally is full", limit=limits.CLASS_GAMES)
    first = wording.cut(scene.secret, scene.opening)[0]
    if scene.secret.strip() and not first.word:
        raise Problem("secret_without_words", "the text has no word to guess")
    space = wording.spaces_between(scene.opening, first.word)[0] if first.word and not first.given else ""
    secret = scene.secret if first.word else ""
    return _ask(scene.but(secret=secret, earlier=scene.games, rounds=(), choices=""), scene.opening + space)


def reveal(page: Page, scene: GameScene, counts: Any) -> GameScene:
    if scene.phase != "asking":
        return scene
    if counts == [] and not scene.coming.word:  # Nothing to keep, so asking again drops nothing.
        return scene.but(phase="revealed")
    played = (len(scene.sentence), counts, scene.coming.word)
    return scene.but(phase="revealed", rounds=[*scene.rounds, played])


def go_on(page: Page, scene: GameScene, _: Any) -> GameScene:
    """With the text's own word or else with one drawn from the guesses. With neither, ask again."""
    if not (last := scene.revealed):
        return scene
    scene = scene.but(choices="")
    if last.actual:
        return _ask(scene, scene.sentence + last.actual)
    if not last.counts:
        return _ask(scene.but(rounds=[played for played in scene.rounds if played != last]), scene.sentence)
    drawn = tally.draw(last.tally, random_number(scene.question, len(scene.rounds)))
    run = run_after(page.library, scene)
    return _ask(scene, run.text + weigh(run, [drawn.guess])[0].spelling)


def withdraw(page: Page, scene: GameScene, guess: Any) -> GameScene:
    """Take a guess out of the round on show, for a teacher who noticed it too late."""
    if scene.revealed not in scene.rounds:
        return scene
    *earlier, last = scene.rounds
    counts = tuple(entry for entry in last.tally if entry.guess != guess)
    return scene.but(rounds=[*earlier, last._replace(counts=counts)])


def suggest(page: Page, scene: GameScene, _: Any) -> GameScene:
    """The text's own word and the model's likeliest, in an order that tells nothing."""
    words: dict[str, str] = {}
    for word in (scene.coming.word, *likely_words(run_after(page.library, scene), 2 * _SUGGESTIONS)):
        if 0 < len(word) <= limits.GUESS_CHARACTERS and len(words) < _SUGGESTIONS:
            words.setdefault(wording.key_of(word), word)
    return scene.but(choices=" ".join(words[key] for key in sorted(words)))


def prepare(page: Page, scene: GameScene, _: Any) -> GameScene:
    """The game joins the class's tally. Its text is no answer to the next question."""
    if scene.phase == "preparing":
        return scene
    return scene.but(phase="preparing", secret="", earlier=scene.games, rounds=(), question=0)


def _ask(scene: GameScene, sentence: str) -> GameScene:
    is_over = len(scene.rounds) >= limits.GAME_ROUNDS or bool(scene.secret and not scene.coming.word)
    return scene.but(
        phase="finished" if is_over else "asking", sentence=sentence + scene.coming.given, question=new_seed()
    )
