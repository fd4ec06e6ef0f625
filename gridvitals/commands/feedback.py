from typing import Annotated

import typer

import gridvitals
from gridvitals.commands import FolderArgument


def feedback(
    folder: FolderArgument,
    asset_id: Annotated[str, typer.Argument(metavar="ASSET", help="The asset's id.")],
    verdict: Annotated[
        str | None, typer.Argument(metavar="[accept|reject]", help="The manager's verdict.")
    ] = None,
    rating: Annotated[int | None, typer.Option(help="From 1 (useless) to 5.")] = None,
    correct_action: Annotated[
        str | None, typer.Option(help='The right repair, or "none" if none was needed.')
    ] = None,
    action: Annotated[
        str | None, typer.Option(help="The recommended action meant; by default the first.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(help="The time of the recommendation; by default the newest.")
    ] = None,
    comment: Annotated[str | None, typer.Option(help="Free text.")] = None,
) -> None:
    """Accept, reject or rate a repair recommendation, or give the right action."""
    import json

    from gridvitals.terminal import printable

    path = gridvitals.feedback(
        folder,
        asset_id,
        verdict,
        action=action,
        rating=rating,
        correct_action=correct_action,
        as_of=as_of,
        comment=comment,
    )
    [kept] = json.loads(path.read_text("utf-8"))
    said = f"{(kept['verdict'] or 'rat').capitalize()}ed"
    print(printable(f'{said} "{kept["action"]}" for {kept["asset_id"]} as of {kept["as_of"]}.'))
    print(f"Kept in {path}. The next build acts on it.")
