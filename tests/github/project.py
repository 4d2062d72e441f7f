"""A fix whose new test compares an object with itself."""

BASE = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "store.py": """
        def send(options, keep):
            if not keep:
                options.clear()
            return dict(options)


        def create(options):
            return send(options, False)
        """,
}
FIX = {"store.py": BASE["store.py"].replace("options, False", "options, True")}
ALIASING = {
    **FIX,
    "test_store.py": """
        from store import create


        def test_create_keeps_options():
            want = {"dry_run": True}
            got = create(want)
            assert got == want
        """,
}
