# Sourced by ./loop and ./runner, with $checkout set. It builds the program if that is out of date.

if ! command -v node >/dev/null; then
  echo "trackloop needs Node.js 20.3 or newer, and there is no node on the PATH." >&2
  exit 1
fi

# Folders count too, since deleting a file changes only its folder.
built=$checkout/dist/.built
inputs=("$checkout"/{package.json,package-lock.json,loop.ts,runner.ts,scripts,src})
if [[ ! -e $built || $(find "${inputs[@]}" -newer "$built" -print -quit 2>/dev/null) ]]; then
  node "$checkout/scripts/build.js" >&2 </dev/null || exit 70
fi
