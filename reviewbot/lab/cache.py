class Cache:
    def __init__(self, *a):
        pass

    def recall(self, w):
        return None

    def keep(self, *a):
        pass
