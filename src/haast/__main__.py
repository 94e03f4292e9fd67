from haast.cli.main import main

main()
