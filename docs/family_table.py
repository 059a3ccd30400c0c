"""Prints the table of families.md from the registry. A test compares the two."""

from app.schemas.families import FamilyEntry
from lssfit.families import FAMILIES

print("| Family | Law | Response | Default links of mu, sigma, nu, tau |\n| --- | --- | --- | --- |")
for entry in map(FamilyEntry.of, FAMILIES.values()):
    links = ", ".join("fixed" if name in entry.not_estimated else link for name, link in entry.links.items())
    title = f"the same as `{entry.same_as}`" if entry.same_as else entry.title
    print(f"| `{entry.name}` | {title} | {entry.support} | {links} |")
