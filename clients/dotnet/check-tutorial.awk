# awk -f check-tutorial.awk SOURCES... PAGE.md
# Fails unless each C# or YAML block of the page is a run of lines of one source. Indentation does not count.

{ line = $0; sub(/^ +/, "", line) }

FILENAME !~ /\.md$/ { sources[FILENAME] = sources[FILENAME] "\n" line; next }

line == "```csharp" || line == "```yaml" { start = FNR; block = ""; blocks++; next }

start && line == "```" {
    found = 0
    for (name in sources) found += index(sources[name] "\n", block "\n")
    if (!found) { print FILENAME ":" start ": this code is in none of the example's files"; failed = 1 }
    start = 0
}

start { block = block "\n" line }

END {
    if (!blocks) { print "The page has no such block"; failed = 1 }
    exit failed
}
