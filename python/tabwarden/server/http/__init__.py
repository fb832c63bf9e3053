"""Streamable HTTP, for any server that `build_server` makes.

`settings` reads the flags and binds the port, and is light. `app.serving` does the rest:

    listener, settings = settings.listen(args, home)
    server = build_server(options, lambda context: runner_of(caller_of(context)))
    async with serving(server, listener, settings, home, on_end=forget_caller):
        ...
"""
