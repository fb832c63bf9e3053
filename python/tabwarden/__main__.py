from tabwarden.cli import main

main()
