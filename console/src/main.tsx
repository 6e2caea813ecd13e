import { render } from "preact";

render(<h1>hostler</h1>, document.body);
