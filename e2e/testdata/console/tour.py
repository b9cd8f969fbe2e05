"""Uses the demo's console by keyboard. Arguments: a folder for screenshots, and the console's URL."""
import sys

from browser import ActionChains, Keys, browser, find, look, press, run, script, shows, tab_to, text, visit

with visit(sys.argv[2]):
    shows("#catalog", "inventory", "geo.GetAllStates")
    tab_to("#filter")
    press("invent", Keys.TAB, Keys.ENTER)
    shows(".graph", "QueryHK", "query at company.example/hk", "CheckStock")
    tab_to("#trial input")
    press("DVD", Keys.ENTER)
    shows("#result .reply", "200", "<Quantity>400</Quantity>")
    script("const f = document.getElementById('filter'); f.value = ''; f.dispatchEvent(new Event('input'))")
    tab_to(".span")
    press(Keys.DOWN, Keys.END)
    shows(".span:last-child[aria-pressed=true]", " ms")
    tab_to(".graph [role=button]")
    press(Keys.ENTER)
    shows(".detail", "task QueryHK", "inventory.wsipl:7", "Starts from", "Gives", "POST http://company.example/hk", "WHERE Product = 'DVD'", "200 OK")
    look("service")

    run("orders.search", "Café Müller")
    script("document.querySelectorAll('.span')[1].click()")
    shows(".detail", "pwd=[redacted]", "Cookie: [redacted]", "€1,250.00")
    assert "letmein" not in text("body")

    run("markup")
    script("document.querySelectorAll('.span')[2].click()")
    shows(".detail", "<img src=x onerror")
    shows(".advice", "selects nothing in no namespace")
    run("inventory", "<img src=x onerror=alert(1)>")
    shows("#result", "502", "(failed)", "no such product")
    look("fault")

    script("location.hash = 'services/billing.getBalance'")
    shows("#role", "passes it through")
    find("#catalog [data-name='billing.getInvoice']").click()
    shows("#catalog [aria-current]", "implemented")
    shows("#role", "Implemented by invoice")
    look("contract")
    find("#role a").click()
    shows("#role", "Implements billing.getInvoice")

    tab_to("header a[href='#sql']")
    press(Keys.ENTER)
    shows("#views", "shop.prices", "vendor")
    tab_to("#statement")
    press("select name, price, 9007199254740993 as big, '<img src=x>' as markup, null as gap from shop.prices")
    ActionChains(browser).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(Keys.CONTROL).perform()
    shows("#rows td", "DVD|18.5|9007199254740993|<img src=x>|NULL")
    script("document.querySelector('#views details:last-child').open = true")
    look("sql")
    press(" nonsense (", Keys.TAB, Keys.ENTER)
    shows("#rows .fault", "line 1")

    run("CSS.MissNext")
    run("rent", "c2", "l2")
    run("rent", "<img src=x>", "l2")
    script("location.hash = 'verdicts'")
    shows("#found li.violated", "A3", "car = v2", "require not Rented(car)")
    shows("#found li.violated .witnesses strong", "Q.UIS.RelKey|R.CIS.FindAvailable")
    shows("#found li.unjustified", "customer = <img src=x>")
    look("verdicts")

    assert script("return document.images.length") == 0
    own = script("return location.origin + location.pathname")
    loaded = script("return performance.getEntriesByType('resource').map(r => r.name.replace(/[^/]*@/, ''))")
    assert all(name.startswith(own + "?") for name in loaded), loaded
    complaints = [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    assert not complaints, complaints

    # localhost is another site than 127.0.0.1.
    browser.get(own.replace("127.0.0.1", "localhost").replace("/console", "/elsewhere"))
    attempt = """fetch(arguments[0] + '?try', {method: 'POST', mode: 'no-cors', credentials: 'include', body: '{"service": "giveBack"}'})
                 .then(() => 'answered', () => 'refused').then(arguments[1])"""
    assert browser.execute_async_script(attempt, own.replace("/console", "/open")) == "refused"
    assert any("/open?try" in entry["message"] and ("403" in entry["message"] or "BLOCKED" in entry["message"]) for entry in browser.get_log("browser"))
