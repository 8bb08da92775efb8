"""The Gradio app."""

import gradio as gr
from starlette.middleware import Middleware

from playground.runtime.admission import Admission
from playground.ui.framework import assets
from playground.ui.framework.texts import LANGUAGES, texts_in
from playground.ui.framework.theme import PALETTES
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.lessons import offered, worded
from playground.ui.server.class_routes import ClassRoutes
from playground.ui.server.guard import Guard
from playground.ui.server.head import PICTURE_ROUTE, TITLE, OwnHead
from playground.ui.server.http_api import App, HttpApi
from playground.ui.server.panels import PANELS
from playground.ui.server.routes import Routes
from playground.ui.tabs import TABS

_FRAME = """
.gradio-container, .gradio-container .main, .gradio-container .html-container { padding: 0 !important; }
.gradio-container { overflow: clip !important; }
.gradio-container .main { max-width: none !important; }
.gradio-container footer { display: none !important; }
"""


def launch(host: Host) -> gr.Blocks:
    """Serve the page. It is up before any model is."""
    settings, admission = host.settings, Admission(limits.REQUESTS_PER_VISITOR, limits.REQUESTS_IN_ALL)
    app = App(title=TITLE, analytics_enabled=False, fill_width=True)
    app.space_id = None  # With it, Gradio adds a badge that loads a font and a picture from other hosts.
    with app:
        gr.HTML(
            html_template='<div id="playground"></div>',
            apply_default_css=False,
            js_on_load=f"import(new URL('{assets.folder()}/{assets.SCRIPT}', document.baseURI))"
            ".then((main) => main.start(element.querySelector('#playground'), props.layouts))",
            layouts={language: _layout(host, language) for language in LANGUAGES},
        )
        HttpApi(host, admission).register()
    app.queue(max_size=limits.REQUESTS_IN_ALL // 8, api_open=False)
    backgrounds = {
        "body_background_fill": PALETTES["light"].card,
        "body_background_fill_dark": PALETTES["dark"].card,
    }
    app.launch(
        server_name=settings.host,
        server_port=settings.port,
        share=settings.share,
        prevent_thread_lock=True,
        app_kwargs={
            "routes": [PICTURE_ROUTE, *Routes(host, admission).all(), *ClassRoutes(host, admission).all()],
            "middleware": [Middleware(Guard), Middleware(OwnHead)],
        },
        theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]).set(**backgrounds),
        css=_FRAME,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        pwa=False,
        mcp_server=False,
        quiet=True,  # Or it would advise an argument of `launch()`, where users have a flag.
    )
    host.tunnel = app.share_url
    print(f"* Running on local URL: {app.local_url}", flush=True)
    return app


def _layout(host: Host, language: str) -> str:
    lessons = {
        group: {name: worded(lesson.title, language) for name, lesson in members.items()}
        for group, members in offered(host.settings).items()
    }
    work = {name: panel.scene.work_fields() for name, panel in PANELS.items()}
    return str(texts_in(language).render("page.layout", tabs=TABS, lessons=lessons, limits=limits, work=work))
