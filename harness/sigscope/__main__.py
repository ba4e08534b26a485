from sigscope.cli import main

main()
