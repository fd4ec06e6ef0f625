from gridvitals.cli import main

main()
