import { expect } from 'vitest';
import { testCases } from '../../test/cases.ts';

// The answers are those of MariaDB 10.11.
const HASH = '*14E65567ABDB5135D0CFD9A70B3032C179A49EE7';
const SHOP = { schemata: 'default_character_set_name\tdefault_collation_name\nutf8mb3\tutf8mb3_general_ci\n' };
const VERSION = { 'VERSION()': 'VERSION()\n10.11.19-MariaDB-0+deb12u1\n' };
const APP = {
  ...VERSION,
  'SELECT 1 FROM mysql.user': '1\n1\n',
  authentication_string: `plugin\tauthentication_string\nmysql_native_password\t${HASH}\n`,
  'SHOW GRANTS': `Grants for app@localhost
GRANT USAGE ON *.* TO \`app\`@\`localhost\` IDENTIFIED BY PASSWORD '${HASH}'
GRANT SELECT, DELETE ON \`shop\`.* TO \`app\`@\`localhost\`
`,
};
const syntaxError = (statement) => ({
  retcode: 1,
  stderr: `--------------\n${statement}\n--------------\n\nERROR 1064 (42000) at line 1: You have an error in your SQL syntax\n`,
});

/** The client's file of options has a new path every time, so a command is known by its input. */
const input = (sql) =>
  expect.stringMatching(new RegExp(`^mariadb --defaults-.* < ${sql.replace(/[$()*.]/g, '\\$&')}$`));
const script = (...statements) => input(`${["SET sql_mode = ''", ...statements].join(';\n')};`);
const grant = { name: 'reading', user: 'app', database: 'shop.*' };
const INSERT = 'INSERT INTO orders VALUES (1)';

testCases([
  {
    state: 'mysql_database.present',
    title: 'creates a database',
    args: { name: 'shop', character_set: 'utf8mb4' },
    answers: { schemata: '' },
    commands: [script('CREATE DATABASE `shop` CHARACTER SET utf8mb4')],
    changes: { shop: 'Present' },
  },
  {
    state: 'mysql_database.present',
    title: 'takes utf8mb3 for utf8',
    args: { name: 'shop', character_set: 'utf8', collate: 'utf8_general_ci' },
    answers: SHOP,
    commands: [],
    changes: {},
  },
  {
    state: 'mysql_database.present',
    title: 'alters the character set',
    args: { name: 'shop', character_set: 'utf8mb4' },
    answers: SHOP,
    commands: [script('ALTER DATABASE `shop` CHARACTER SET utf8mb4')],
    changes: { character_set: { before: 'utf8mb3', now: 'utf8mb4' } },
  },
  {
    state: 'mysql_database.present',
    title: 'is blocked while the server is down',
    args: { name: 'shop' },
    answers: {
      schemata: {
        retcode: 1,
        stderr: "ERROR 2002 (HY000): Can't connect to local server through socket '/none' (2)\n",
      },
    },
    commands: [],
    changes: {},
    fails: 'MySQL cannot be asked: ERROR 2002',
  },
  {
    state: 'mysql_database.absent',
    title: 'drops a database',
    args: { name: 'shop' },
    answers: SHOP,
    commands: [script('DROP DATABASE `shop`')],
    changes: { shop: 'Absent' },
  },
  {
    state: 'mysql_user.present',
    title: 'sends the hash of the password, and shows neither',
    args: { name: 'app', password: 'secret' },
    answers: { ...VERSION, authentication_string: '' },
    commands: [script(`CREATE USER 'app'@'localhost' IDENTIFIED WITH mysql_native_password AS '${HASH}'`)],
    changes: { app: 'Present' },
  },
  {
    state: 'mysql_user.present',
    title: 'leaves a user who has the password',
    args: { name: 'app', password: 'secret' },
    answers: APP,
    commands: [],
    changes: {},
  },
  {
    state: 'mysql_user.absent',
    title: 'drops a user',
    args: { name: 'app' },
    answers: APP,
    commands: [script("DROP USER 'app'@'localhost'")],
    changes: { app: 'Absent' },
  },
  {
    state: 'mysql_grants.present',
    title: 'leaves privileges that are held',
    args: { ...grant, grant: 'select' },
    answers: APP,
    commands: [],
    changes: {},
  },
  {
    state: 'mysql_grants.present',
    title: 'revokes the other privileges first',
    args: { ...grant, grant: 'select', revoke_first: true },
    answers: APP,
    commands: [
      script(
        "REVOKE ALL PRIVILEGES ON `shop`.* FROM 'app'@'localhost'",
        "GRANT select ON `shop`.* TO 'app'@'localhost'",
      ),
    ],
    changes: { reading: 'Present' },
  },
  {
    state: 'mysql_grants.present',
    title: "fails with the server's error, and without the statement that the client repeats",
    args: { ...grant, grant: 'fly' },
    answers: { ...APP, 'GRANT fly': syntaxError('GRANT fly') },
    commands: [script("GRANT fly ON `shop`.* TO 'app'@'localhost'")],
    changes: {},
    preview: { reading: 'Present' },
    fails: 'mysql_grants.present: ERROR 1064',
  },
  {
    state: 'mysql_grants.absent',
    title: 'revokes a privilege',
    args: { ...grant, grant: 'delete' },
    answers: APP,
    commands: [script("REVOKE delete ON `shop`.* FROM 'app'@'localhost'")],
    changes: { reading: 'Absent' },
  },
  {
    state: 'mysql_query.run',
    title: 'runs the SQL, but not in a dry run',
    args: { name: 'first', database: 'shop', query: INSERT },
    answers: { ...SHOP, INSERT: 'ROW_COUNT()\n1\n' },
    commands: [input(`${INSERT}\n;\nSELECT ROW_COUNT()`)],
    changes: { query: 'Executed' },
  },
  {
    state: 'mysql_query.run',
    title: 'reports the query when its output then cannot be written',
    // The stand-in machine refuses to write any file but a system file.
    args: { name: 'first', database: 'shop', query: INSERT, output: '/tmp/orders' },
    answers: { ...SHOP, INSERT: 'ROW_COUNT()\n1\n' },
    commands: [input(`${INSERT}\n;\nSELECT ROW_COUNT()`)],
    changes: { query: 'Executed' },
    preview: { query: 'Executed. Output into /tmp/orders' },
    fails: 'The query was run, but',
  },
]);
