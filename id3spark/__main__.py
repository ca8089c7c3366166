"""`python -m id3spark` is the `id3spark` command."""

from id3spark.commands.main import main

raise SystemExit(main())
