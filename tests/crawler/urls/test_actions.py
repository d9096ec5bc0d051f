import pytest

from crawler.urls.actions import is_action


@pytest.mark.parametrize(
    "path",
    [
        "/logout",
        "/accounts/logout/?next=/",
        "/users/sign_out",
        "/Account/LogOff",
        "/logout.php",
        "/logout.html",
        "/%6Cogout",
        "/?logout",
        "/wp-login.php?action=logout",
        "/index.php?route=account%2Flogout",
        "/wiki/Special:UserLogout",
        "/item/3/delete",
        "/item/3/delete/",
        "/Item/Delete/3",
        "/delete_post/3",
        "/orders/8d0c5a1e-77b2-4f0e-9a41-3c6f2b7d9e10/cancel",
        "/admin/delete?id=3",
        "/deleteComment.aspx?c=3",
        "/item/4?action=delete",
        "/item/4?delete",
        "/post.php?post=4&action=trash",
        "/index.php?task=article.unpublish&id=4",
        "/list?remove=4",
        "/shop?add-to-cart=12",
        "/plugins.php?plugin=a&_wpnonce=1a2b3c4d5e",
        "/course?sesskey=AbCdEfGhIj",
        "/flush?csrf_token=x",
        "/cache/flush?token=5f2b9c1de4a7",
    ],
)
def test_it_acts(path):
    assert is_action(path)


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/article?id=3",
        "/commands/delete",
        "/commands/delete?page=2",
        "/docs/3/commands/delete",
        "/docs/3.1/delete",
        "/help/how-to-delete-an-account",
        "/help/how-to-logout",
        "/blog/2024/remove-rust",
        "/questions/123/delete-a-file",
        "/search?q=delete&page=2",
        "/models/3",
        "/blogout",
        "/annonce?annonce=12",
        "/coin?token=ethereum",
        "/list?pageToken=5f2b9c1de4a7",
        "/glossary/nonce",
    ],
)
def test_it_is_a_page(path):
    assert not is_action(path)
