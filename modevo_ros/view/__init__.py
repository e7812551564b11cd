"""The live view: a page in the browser that shows a scene, a learning curve and a result. It only watches.

`page.Page` is the page. `watching` fills it from a controller or a run folder, and nodes/browser_view.py from topics.
Only `server`, `drawing` and what imports them need viser.
"""
