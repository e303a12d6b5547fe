from uhaverify.cli.main import main

main()
