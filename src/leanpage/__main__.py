from leanpage.cli import main

main()
