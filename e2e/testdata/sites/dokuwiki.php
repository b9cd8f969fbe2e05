<?php
// Runs before each script of Debian's DokuWiki, and gives it a wiki of its own in the folder SITE_DATA.
$home = getenv('SITE_DATA');
define('DOKU_CONF', "$home/conf/");
if (!is_dir(DOKU_CONF)) {
    foreach (explode(' ', 'conf pages attic media media_attic media_meta meta cache index locks log tmp') as $folder) {
        mkdir("$home/$folder");
    }
    $settings = ['savedir' => $home, 'useacl' => 1, 'recent' => 10, 'updatecheck' => 0, 'dnslookups' => 0, 'usewordblock' => 0];
    file_put_contents(DOKU_CONF . 'local.php', '<?php $conf = ' . var_export($settings, true) . ' + $conf;');
    file_put_contents(DOKU_CONF . 'plugins.local.php', '<?php $plugins["testing"] = 0;');
    file_put_contents(DOKU_CONF . 'acl.auth.php', "* @ALL 0\n* @user 16\n");
    file_put_contents(DOKU_CONF . 'users.auth.php', 'clerk:' . password_hash('open sesame', PASSWORD_BCRYPT, ['cost' => 4]) . ":Clerk:clerk@wiki.test:user\n");
    for ($n = 0; $n < 25; $n++) {
        file_put_contents("$home/pages/old$n.txt", 'text');
        file_put_contents("$home/meta/_dokuwiki.changes", (time() - 100 + $n) . "\t127.0.0.1\tC\told$n\tclerk\t\t\t4\n", FILE_APPEND);
    }
}
