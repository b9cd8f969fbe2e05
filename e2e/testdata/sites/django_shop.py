"""Django's admin over one model. Arguments: a port, and a folder for the database and the uploads."""
import datetime
import sys
import types

import django
from django.conf import settings

port, folder = sys.argv[1:]
shop = sys.modules["shop"] = types.ModuleType("shop")
shop.__path__ = [folder]
settings.configure(
    SECRET_KEY="for tests only",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["shop"] + ["django.contrib." + app for app in ("admin", "auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]}}],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder + "/shop.db", "OPTIONS": {"timeout": 30}}},
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    MEDIA_ROOT=folder + "/media",
    MEDIA_URL="/media/",
    STATIC_URL="/static/",
    USE_TZ=True,
    TIME_ZONE="Europe/Berlin",
)
django.setup()

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, models
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.http import FileResponse
from django.urls import path

# Otherwise SQLite refuses, and does not wait, when two transactions that have read both want to write.
DatabaseWrapper._start_transaction_under_autocommit = lambda self: self.cursor().execute("BEGIN IMMEDIATE")


class Customer(models.Model):
    name = models.CharField(max_length=40, unique=True)
    email = models.EmailField(blank=True)
    tier = models.CharField(max_length=1, default="b", choices=[("b", "Basic"), ("g", "Gold")])
    credit = models.DecimalField(max_digits=9, decimal_places=2, default=0)
    active = models.BooleanField(default=True)
    since = models.DateTimeField(null=True, blank=True)
    contract = models.FileField(blank=True)

    class Meta:
        app_label = "shop"

    def __str__(self):
        return self.name


@admin.register(Customer)
class CustomerAdmin(admin.ModelAdmin):
    list_display = ["name", "id", "credit", "since"]
    list_per_page = 10
    ordering = ["id"]
    search_fields = ["name"]


@admin.site.admin_view
def download(request, name):
    return FileResponse(open(f"{settings.MEDIA_ROOT}/{name}", "rb"), as_attachment=True)


urlpatterns = [path("admin/", admin.site.urls), path("media/<str:name>", download)]

call_command("migrate", verbosity=0)
with connection.schema_editor() as editor:
    editor.create_model(Customer)
User.objects.create_superuser("clerk", password="open sesame")
first = datetime.datetime(2026, 9, 1, 16, 30, tzinfo=datetime.timezone.utc)
Customer.objects.bulk_create(Customer(name=f"old{n}", credit=n, since=first + datetime.timedelta(days=10 * n)) for n in range(25))
call_command("runserver", "127.0.0.1:" + port, use_reloader=False)
