import { render } from "preact";
import { followLinks } from "./lib/router";
import { followTheme } from "./lib/theme";
import { App } from "./shell/app";
import { followShortcuts } from "./shell/shortcuts";
import "./styles/index.css";

followTheme();
followLinks();
followShortcuts();
render(<App />, document.getElementById("app") ?? document.body);
