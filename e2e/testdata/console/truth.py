"""Checks that the console shows things as they are when they go wrong.

Arguments: a folder for screenshots, the console's URL, the gateway's, its services folder, and "all" or "narrow" for its views.
"""
import json
import pathlib
import sys
import urllib.request

from browser import Keys, browser, downloads, find, look, open_service, run, screen, script, shows, text, until, visit

url, gateway, services, views = sys.argv[2:]


def edit(name, old, new):
    path = pathlib.Path(services, name)
    path.write_text(path.read_text().replace(old, new))


def go(page):
    find(f"header a[href='#{page}']").click()
    until(find(f"#page-{page}").is_displayed, f"the page {page} is hidden")


def select_step(name):
    script("[...document.querySelectorAll('#result .span')].find(row => row.textContent.startsWith(arguments[0])).click()", name)


def query(statement, **parameters):
    go("sql")
    find("#statement").clear()
    find("#statement").send_keys(statement)
    for name, value in parameters.items():
        find(f"#parameters [name={name}]").send_keys(value)
    script("document.getElementById('rows').replaceChildren()")
    find("#query button").click()
    shows("#rows .reply", "Reply")


def publish(*events):
    body = json.dumps([{"specversion": "1.0", "source": "till", **event} for event in events]).encode()
    request = urllib.request.Request(gateway + "/publish", body, {"Content-Type": "application/json"})
    urllib.request.urlopen(request).close()


def a_refused_edit_is_on_every_page():
    run("greet", "Ann")
    shows("#result .reply", "Hello Ann")
    edit("greet.wsipl", "w:compose", "w:compse")
    for page in ("sql", "verdicts", "services"):
        go(page)
        shows("#refusal", "greet.wsipl:2:", "did you mean compose?")
        assert find("#refusal").is_displayed()
    find("#trial button").click()
    shows("#result .reply h3", "from before the refused edit")
    assert not text("#result .reply h3 .good")
    look("refused")
    edit("greet.wsipl", "w:compse", "w:compose")
    until(lambda: not find("#refusal").is_displayed(), "the notice stays")


def the_page_follows_the_catalog():
    find("#trial input").send_keys(" Lee")
    edit("greet.wsipl", '<w:input name="name"/>', '<w:input name="title" default="Dr" description="How to address them."/><w:input name="name"/>')
    edit("greet.wsipl", '"T"', '"Welcome"')
    shows(".graph", "Welcome")
    shows("#trial", "title", "How to address them.")
    assert script("return document.activeElement.value") == "Ann Lee"
    added = pathlib.Path(services, "greet2.wsipl")
    added.write_text(pathlib.Path(services, "greet.wsipl").read_text())
    shows("#catalog", "greet2")
    added.unlink()
    until(lambda: "greet2" not in text("#catalog"), "a deleted service is listed")
    assert ("pay" in text("#catalog").split("wsipl")) == (views == "all"), text("#catalog")


def back_keeps_a_result():
    run("down")
    browser.back()
    shows("#result .reply", "Hello Ann")
    browser.forward()
    shows("#result .reply", "502")


def a_failure_has_its_cause():
    shows("#result .reply .cause", "connection refused")
    shows(".detail .cause", "connection refused")
    run("race")
    shows(".span.cancelled", "task FetchTheStockOfTheWarehouseInLeeds (cancelled)", "backend.test/hang")
    assert "Leeds" not in text(".span.failed") and "task FetchTheStockOfTheWarehouseInYork (failed)" in text(".span.failed")
    shows(".span[aria-pressed=true]", "backend.test/refuse")
    shows(".detail", "no stock today")
    look("cancelled")
    screen(375, 800, "light")
    assert script("return [...document.querySelectorAll('#result .label')].every(label => label.scrollWidth <= label.clientWidth)")
    screen(1280, 860, "light")


def secrets_are_masked_value_by_value():
    open_service("stock")
    find("#trial .check input").click()
    find("#trial button").click()
    shows("#result .reply h3", "200", "secrets are masked")
    reply = json.loads(text("#result .reply pre"))
    assert reply == {"item": [{"quantity": "[redacted]", "link": '"/a?key=[redacted]"'}, {"quantity": 7, "link": "/b"}]}, reply
    query("select * from stock")
    shows("#rows td", '[redacted]|"/a?key=[redacted]"|7|/b')
    shows("#rows h3", "secrets are masked")
    run("quoted")
    select_step("POST")
    shows(".detail", "Received", "you sent")
    assert "Jerry" not in text("body"), text("#result")


def sql_is_as_one_expects():
    query("""select 1 as "2025", :n + 1 as "2024", ':not' as a -- :nor""", n="41")
    shows("#rows th", "2025|2024|a")
    shows("#rows td", "1|42|:not")
    assert text("#parameters label") == ":n"
    look("parameters")
    query("select link, quantity from stock where quantity < 0")
    shows("#rows .reply", "0 rows")
    assert text("#rows th") == "link|quantity"


def work_after_the_reply_is_in_the_run():
    run("audited")
    shows(".waterfall", "handler audit (one-way)", "POST backend.test/late")
    assert "running" not in text(".waterfall")
    run("undone")
    shows(".waterfall", "compensate", "backend.test/undo")


def what_a_client_gets_is_shown():
    open_service("upload")
    sent = pathlib.Path(downloads.name, "sent", "scan é.png")
    sent.parent.mkdir()
    sent.write_bytes(bytes(range(256)) * 40)
    find("#trial input[type=file]").send_keys(str(sent))
    find("#trial button").click()
    shows("#result .reply h3 .good", "201")
    shows("#result .headers", "Location", "/scans/7")
    shows("#result .files", "scan é.png", "image/png, 10,240 bytes")
    look("files")
    find("#result .files button").click()
    saved = pathlib.Path(downloads.name, sent.name)
    until(lambda: saved.exists() and saved.read_bytes() == sent.read_bytes(), "the file is not saved")

    run("checked")
    shows(".detail", "Findings", '/n: "many" must be of type int')
    select_step("transform")
    shows(".detail", "count.xsl", "Starts from", "<count>many</count>", "Gives", "<n>many</n>")
    look("findings")


def a_violation_is_not_lost_and_shows_its_cause():
    publish({"id": "1", "type": "shop.order", "data": {"order": "A-1", "total": 12.5}})
    urllib.request.urlopen(gateway + "/api/pay?order=B-2&note=private").close()
    publish(*({"id": f"{kind}{n}", "type": "shop." + kind, "data": {"order": str(n)}} for n in range(150) for kind in ("order", "paid")))
    until(lambda: len(json.load(urllib.request.urlopen(gateway + "/events?verdicts"))) == 152, "the verdicts are missing")
    browser.refresh()
    go("verdicts")
    shows("#found li.violated", "rule Paid: when shop.order(order)\n  expect shop.paid(order) within 1s")
    shows("#found li.violated .witnesses li", "shop.order", "id 1, from till", "total = 12.5", "Q.pay")
    assert "next rule" not in text("#found") and text("#found li.violated .witnesses time")
    assert ("note = private" in text("#found")) == (views == "all")
    shows("#cut", "only the latest 100 that are satisfied")
    shows("#outcomes", "violated 2", "satisfied 100+")
    look("evidence")
    find("#rule").send_keys("Ordered")
    until(lambda: len(text("#found > li h3").split("|")) == 1 and "Ordered" in text("#found h3"), "the rule is not chosen")
    urllib.request.urlopen(gateway + "/api/pay?order=C-3").close()
    shows("#found", "order = C-3")


def many_tabs_do_not_hang_the_page():
    for _ in range(7):
        browser.switch_to.new_window("window")
        browser.get(url + "#verdicts")
        shows("#feed", "Live")
    run("greet", "", "Bo")
    shows("#result .reply", "Hello Bo")


def a_lost_network_is_named():
    browser.set_network_conditions(offline=True, latency=0, throughput=0)
    find("#trial button").send_keys(Keys.ENTER)
    shows("#result", "The gateway cannot be reached", "may have been made")
    shows("#trouble", "The gateway cannot be reached")
    browser.delete_network_conditions()
    until(lambda: not find("#trouble").is_displayed(), "the notice stays")


with visit(url):
    a_refused_edit_is_on_every_page()
    the_page_follows_the_catalog()
    back_keeps_a_result()
    a_failure_has_its_cause()
    secrets_are_masked_value_by_value()
    sql_is_as_one_expects()
    work_after_the_reply_is_in_the_run()
    what_a_client_gets_is_shown()
    a_violation_is_not_lost_and_shows_its_cause()
    complaints = [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    assert not complaints, complaints
    many_tabs_do_not_hang_the_page()
    a_lost_network_is_named()
