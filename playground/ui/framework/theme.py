"""The colours, for both the style sheets (as `var(--top-k)`) and the charts (as `palette.top_k`).

Blue, orange and green are Okabe and Ito's, which stay apart under every common colour blindness.
Each has a darker or lighter twin with enough contrast for text.
"""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Palette:
    page: str
    card: str
    wash: str
    line: str
    ink: str
    soft: str
    accent: str
    on_accent: str
    top_k: str
    top_k_text: str
    nucleus: str
    nucleus_text: str
    neither: str
    warning: str
    change: str
    change_wash: str
    series: tuple[str, ...]
    """For lines and bars that only need to differ."""
    tokens: tuple[str, ...]
    """Backgrounds that take turns along a strip."""


PALETTES = {
    "light": Palette(
        page="#f5f6f8",
        card="#ffffff",
        wash="#edf3fa",
        line="#d8dce3",
        ink="#1c2130",
        soft="#565d6d",
        accent="#006cab",
        on_accent="#ffffff",
        top_k="#e69f00",
        top_k_text="#8a5d00",
        nucleus="#009e73",
        nucleus_text="#00704f",
        neither="#bfc4ce",
        warning="#b3360b",
        change="#5b3cc4",
        change_wash="#f1edfc",
        series=("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
        tokens=("#dbeafe", "#fde68a", "#d1fae5", "#fbcfe8", "#e9d5ff", "#fed7aa"),
    ),
    "dark": Palette(
        page="#0f131b",
        card="#191e29",
        wash="#212c3d",
        line="#373f50",
        ink="#eceff5",
        soft="#aeb6c6",
        accent="#56b4e9",
        on_accent="#0b1620",
        top_k="#e69f00",
        top_k_text="#f3bd4b",
        nucleus="#1fb88b",
        nucleus_text="#54d6ae",
        neither="#596274",
        warning="#ffa07d",
        change="#c3b0ff",
        change_wash="#2a2547",
        series=("#56b4e9", "#e69f00", "#1fb88b", "#d98bb7", "#f0e442", "#ee7a33"),
        tokens=("#1f3b63", "#54440f", "#164b3a", "#5b2444", "#44306b", "#5e3414"),
    ),
}


def variables(theme: str) -> str:
    """A palette as CSS custom properties."""
    declarations = [f"color-scheme:{theme}"]
    for name, value in asdict(PALETTES[theme]).items():
        named = {name: value} if isinstance(value, str) else {f"{name}-{n}": v for n, v in enumerate(value)}
        declarations += [f"--{key.replace('_', '-')}:{colour}" for key, colour in named.items()]
    return ";".join(declarations)
