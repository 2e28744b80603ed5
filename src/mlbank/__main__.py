from mlbank.cli import main

main()
