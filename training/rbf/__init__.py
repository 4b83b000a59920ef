"""The lung-cancer gene classifiers of Adetiba and Olugbara 2015: `oncoserve-train rbf`."""
