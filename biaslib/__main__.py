from biaslib.runner.cli import main

raise SystemExit(main())
