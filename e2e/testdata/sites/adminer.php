<?php
// Adminer on SQLite, which has no passwords of its own. The database is in the folder SITE_DATA.
$file = getenv('SITE_DATA') . '/stock.db';
if (!file_exists($file)) {
    $db = new SQLite3($file);
    $db->exec('CREATE TABLE part (id INTEGER PRIMARY KEY AUTOINCREMENT, name varchar(40) NOT NULL UNIQUE, drawing blob)');
    for ($n = 0; $n < 25; $n++) {
        $db->exec("INSERT INTO part (name) VALUES ('old$n')");
    }
    $db->close();
}

function adminer_object()
{
    class WithPassword extends Adminer
    {
        function credentials() { return ['', '', '']; }
        function login($user, $password) { return $password === 'open sesame'; }
    }
    return new WithPassword();
}

include '/usr/share/adminer/adminer.php';
