from gridvitals.commands import FolderArgument


def status(folder: FolderArgument) -> None:
    """Show what is loaded, which models serve, and what the others need."""
    from gridvitals.status import show_status

    show_status(folder)
