"""Takes the number of processes and the seconds to run. Prints each request's microseconds."""
import multiprocessing
import os
import random
import sys
import time

import django
from django.conf import settings
from django.db import connection, models, transaction

settings.configure(
    USE_TZ=True,
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}},
)
django.setup()


def model(name, table, /, **fields):
    meta = type("Meta", (), {"app_label": "shop", "db_table": table})
    return type(name, (models.Model,), {"__module__": __name__, "Meta": meta, **fields})


def money():
    return models.DecimalField(max_digits=12, decimal_places=2)


def belongs_to(parent):
    return models.ForeignKey(parent, models.CASCADE)


Customer = model("Customer", "customers", email=models.TextField(), name=models.TextField())
Product = model("Product", "products", sku=models.TextField(), title=models.TextField(), price=money(), stock=models.IntegerField())
Order = model("Order", "orders", customer=belongs_to(Customer), state=models.TextField(), total=money(),
              created_at=models.DateTimeField(auto_now_add=True))
LineItem = model("LineItem", "line_items", order=belongs_to(Order), product=belongs_to(Product), quantity=models.IntegerField())


def request():
    customer = Customer.objects.get(email=f"c{random.randint(1, 5000)}@example.com")
    kind = random.randrange(10)
    if kind < 5:
        Product.objects.get(pk=random.randint(1, 5000))
    elif kind < 7:
        list(Order.objects.filter(customer=customer).order_by("-created_at")[:5])
    elif kind < 8:
        list(LineItem.objects.select_related("product").filter(order_id=random.randint(1, 20000)))
    else:
        with transaction.atomic():
            product = Product.objects.get(sku=f"sku-{random.randint(1, 5000)}")
            order = Order.objects.create(customer=customer, state="open", total=0)
            LineItem.objects.create(order=order, product=product, quantity=1)
            Product.objects.filter(pk=product.pk).update(stock=models.F("stock") - 1)


def client(deadline):
    times = []
    while (sent := time.monotonic()) < deadline:
        request()
        times.append(int((time.monotonic() - sent) * 1e6))
    return times


for _ in range(50):
    request()
connection.close()
count = int(sys.argv[1])
with multiprocessing.get_context("fork").Pool(count) as processes:
    for one in processes.map(client, [time.monotonic() + int(sys.argv[2])] * count, 1):
        print(*one, sep="\n")
