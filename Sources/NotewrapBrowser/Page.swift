/// The ceremony's page. Nothing is ever interpolated into it: the script fetches the request and sets it as text.
enum Page {
    static let html: String = """
        <!doctype html>
        <html lang="en">
        <head>
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <meta name="color-scheme" content="light dark">
        <title>Passkey</title>
        <link rel="stylesheet" href="/page.css">
        <script type="module" src="/page.js"></script>
        </head>
        <body data-state="loading">
        <main>
          <p id="app"></p>
          <h1 id="title" tabindex="-1">Passkey</h1>
          <p id="purpose" hidden></p>
          <dl id="details" hidden><dt>Account</dt><dd id="account"></dd></dl>
          <p id="status" role="status"></p>
          <p id="no-phone" hidden>Firefox on Linux cannot reach a phone. For a passkey on a phone, copy this page’s
            whole address into Chromium or Chrome.</p>
          <noscript><p>This page needs JavaScript to reach your passkeys.</p></noscript>
          <div id="actions" hidden>
            <button id="go" type="button" aria-describedby="purpose details"></button>
            <button id="cancel" type="button">Cancel</button>
          </div>
          <p id="caution" hidden>Continue only if you started this yourself, just now. This page comes from a program
            on your computer, which your browser calls “localhost”. Your passkey’s secret goes only to that
            program.</p>
        </main>
        </body>
        </html>
        """

    static let style: String = """
        :root {
          --page: #f3f4f6; --card: #fff; --text: #1a1d23; --quiet: #565d6b; --line: #d5d9e0;
          --accent: #2456c9; --on-accent: #fff; --good: #17703a; --bad: #b3261e;
        }
        @media (prefers-color-scheme: dark) {
          :root {
            --page: #14161a; --card: #1f2228; --text: #e9ebef; --quiet: #a5acb9; --line: #3d434e;
            --accent: #93b4ff; --on-accent: #10131a; --good: #74d494; --bad: #ff9c94;
          }
        }
        * { box-sizing: border-box; margin: 0; }
        [hidden] { display: none !important; }
        body {
          padding: 12vh 1rem 1rem; background: var(--page); color: var(--text); font: 1rem/1.5 system-ui, sans-serif;
        }
        main {
          max-width: 31rem; margin: auto; padding: clamp(1.25rem, 5vw, 2rem); overflow-wrap: anywhere;
          background: var(--card); border: 1px solid var(--line); border-radius: .75rem;
        }
        h1 { font-size: 1.5rem; line-height: 1.25; outline: none; }
        h1 ~ :not(:empty) { margin-top: 1rem; }
        #app { color: var(--quiet); font-weight: 600; }
        dl { display: flex; gap: 1rem; padding: .625rem 1rem; background: var(--page); border-radius: .5rem; }
        dt { flex: none; color: var(--quiet); }
        dd { font-weight: 600; unicode-bidi: isolate; }
        #actions { display: flex; flex-wrap: wrap; gap: .75rem; margin-top: 1.5rem; }
        button {
          padding: .625rem 1.25rem; font: inherit; font-weight: 600; color: inherit; cursor: pointer;
          background: none; border: 1px solid var(--quiet); border-radius: .5rem;
        }
        #go { color: var(--on-accent); background: var(--accent); border-color: var(--accent); }
        #go[aria-disabled="true"] { opacity: .55; cursor: progress; }
        button:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
        #caution {
          margin-top: 1.5rem; padding-top: 1rem; border-top: 1px solid var(--line);
          color: var(--quiet); font-size: .875rem;
        }
        [data-state="done"] h1 { color: var(--good); }
        [data-state="done"] h1::before { content: "✓ " / ""; }
        [data-state="failed"] h1, [data-state="retry"] #status { color: var(--bad); }
        """
}
