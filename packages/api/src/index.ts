// This package is `salt-api`, the REST server, which also serves the dashboard. It is a process apart from the master
// and reaches it only through the master's local socket. A request passes the gate in `http/`, is tied to a user and
// checked against that user's access list by `@muster/access`, and is answered by a row of the table in `routes/`.
export { type Api, startApi } from './server.ts';
