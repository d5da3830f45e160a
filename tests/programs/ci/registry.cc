// A project that loses maps and shared_ptr rings, through code that each compiler and level arranges in its
// own way. An argument adds a leak that resembles one of the old ones.
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

static void *volatile sink;
static const char *added = "";

static bool adds(const char *name) {
    return strcmp(added, name) == 0;
}

namespace shop {

static std::string label(int number) {
    return "a label too long for the string itself " + std::to_string(number);
}

// ---- Maps ----

struct item {
    explicit item(int number) : name(label(number)), prices(3, number) {
    }
    virtual ~item() = default;
    std::string name;
    std::vector<int> prices;
};

void load_settings() {
    auto *settings = new std::map<std::string, std::string>;
    for (int i = 0; i < 5; i++) (*settings)[label(i)] = label(-i);
    sink = settings;
}

void load_stock() {
    auto *stock = new std::unordered_map<std::string, std::unique_ptr<item>>;
    for (int i = 0; i < 7; i++) stock->emplace(label(i), std::make_unique<item>(i));
    sink = stock;
}

// The map itself is not on the heap, so what is lost is a cycle of its nodes.
template <typename Map> void abandon(int count) {
    alignas(Map) char place[sizeof(Map)];
    auto *map = new (place) Map;
    for (int i = 0; i < count; i++) map->emplace(label(i), i);
    sink = map;
    sink = nullptr;
}

// The map is freed, and its values are not.
void fill_shelf() {
    std::map<int, item *> shelf;
    for (int i = 0; i < 4; i++) shelf[i] = new item(i);
    if (adds("map")) sink = new std::map<int, int>{{1, 2}, {3, 4}};
}

// ---- Rings ----

struct order;
struct invoice;

struct customer {
    std::string name = label(1);
    std::vector<std::shared_ptr<order>> orders;
};

struct order {
    std::shared_ptr<invoice> bill;
    std::map<int, std::string> lines{{1, label(1)}, {2, label(2)}};
};

struct invoice {
    std::shared_ptr<customer> payer;
};

std::shared_ptr<customer> new_customer() {
    return std::make_shared<customer>();
}

std::shared_ptr<order> new_order() {
    return std::shared_ptr<order>(new order);
}

static std::shared_ptr<invoice> new_invoice(std::shared_ptr<customer> payer) {
    auto bill = std::make_shared<invoice>();
    bill->payer = std::move(payer);
    return bill;
}

void place_orders(int count) {
    auto buyer = new_customer();
    for (int i = 0; i < count; i++) {
        buyer->orders.push_back(new_order());
        buyer->orders.back()->bill = new_invoice(buyer);
    }
}

// The same ring as above, for another caller.
void refund() {
    auto buyer = new_customer();
    buyer->orders.push_back(new_order());
    buyer->orders.back()->bill = new_invoice(buyer);
}

template <typename T> struct link {
    T value{};
    std::shared_ptr<link> next;
};

template <typename T> void make_ring(int length) {
    auto first = std::make_shared<link<T>>();
    auto last = first;
    for (int i = 1; i < length; i++) last = last->next = std::make_shared<link<T>>();
    last->next = first;
}

struct session : std::enable_shared_from_this<session> {
    void start() {
        on_close = [self = shared_from_this(), name = label(9)] { sink = self.get(); };
    }
    std::function<void()> on_close;
    std::unordered_map<int, std::shared_ptr<session>> peers;
};

void open_sessions() {
    auto open = [] {
        auto one = std::make_shared<session>();
        one->start();
        return one;
    };
    auto left = open();
    auto right = open();
    left->peers[1] = right;
    right->peers[2] = left;
}

// ---- Lambdas ----

void run_jobs() {
    std::vector<std::function<void(int)>> jobs;
    jobs.emplace_back([](int number) { sink = new std::string(label(number)); });
    jobs.emplace_back([](auto number) { sink = new std::map<int, int>{{number, 1}, {number + 1, 2}}; });
    if (adds("lambda")) jobs.emplace_back([](int number) { sink = new item(number); });
    for (auto &job : jobs) job(4);
}

// ---- Functions with the same code, of which gcc -O2 keeps one ----

#define NOINLINE __attribute__((noinline))
#define LOSE_A_MAP(key) sink = new std::map<int, std::string>({{key, label(key)}})

// These become names for one address.
NOINLINE static void cache_buyers() {
    LOSE_A_MAP(1);
}

NOINLINE static void cache_sellers() {
    LOSE_A_MAP(1);
}

NOINLINE static void cache_agents() {
    LOSE_A_MAP(1);
}

// Exported ones must keep addresses of their own.
NOINLINE void index_buyers() {
    LOSE_A_MAP(2);
}

NOINLINE void index_sellers() {
    LOSE_A_MAP(2);
}

// One of these is inlined in the place of both, and nothing in the binary tells of it.
void count_buyers() {
    for (int i = 0; i < 3; i++) sink = new long[5];
}

void count_sellers() {
    for (int i = 0; i < 3; i++) sink = new long[5];
}

void count_agents() {
    for (int i = 0; i < 3; i++) sink = new long[5];
}

template <typename T> NOINLINE static T *spare() {
    auto *one = new T;
    sink = one;
    return one;
}

struct box {
    char bytes[88];
};

struct crate {
    char bytes[88];
};

void warm_buyers() {
    cache_buyers();
    index_buyers();
    count_buyers();
    spare<box>();
}

void warm_sellers() {
    cache_sellers();
    if (adds("twin")) cache_agents();
    index_sellers();
    count_sellers();
    spare<crate>();
}

} // namespace shop

NOINLINE static void clear_stack() {
    volatile char dead[16384];
    for (auto &byte : dead) byte = 0;
}

NOINLINE static void serve() {
    shop::load_settings();
    shop::load_stock();
    shop::abandon<std::map<std::string, int>>(6);
    shop::abandon<std::unordered_map<std::string, long>>(3);
    shop::fill_shelf();
    shop::place_orders(3);
    shop::make_ring<int>(4);
    shop::make_ring<long>(2);
    shop::make_ring<std::string>(3);
    shop::open_sessions();
    shop::run_jobs();
    shop::warm_buyers();
    shop::warm_sellers();
    if (adds("inlined-twin")) shop::count_agents();
    if (adds("ring")) shop::refund();
    if (adds("instance")) shop::make_ring<shop::box>(2);
}

int main(int count, char **arguments) {
    if (count > 1) added = arguments[1];
    serve();
    sink = nullptr;
    clear_stack();
}
